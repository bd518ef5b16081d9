#!/usr/bin/env node
import '../dist/lib/src/cli/main.js';
