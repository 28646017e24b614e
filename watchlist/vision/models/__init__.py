"""The catalogue of models, their files, and importers."""
