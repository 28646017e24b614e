"""From pictures to face embeddings: models, detection, alignment, quality and tracking."""
