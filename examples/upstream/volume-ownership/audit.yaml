# Upstream has no audit.
