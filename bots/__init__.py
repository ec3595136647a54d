"""The shared core. Its packages are layers: docs/architecture.md has the map, and import-linter holds it."""
