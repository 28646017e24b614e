"""Face detectors measured as Rowley, Baluja and Kanade did, with their systems beside ours."""
