"""The running service: cameras, analysis, alarm delivery, metrics and the review page."""
