"""An open-set face watch-list that holds a chosen false alarm rate."""
