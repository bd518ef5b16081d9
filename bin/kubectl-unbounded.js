#!/usr/bin/env node
import '../dist/lib/src/controllers/machines/kubectl/main.js';
