"""The list and the decision. Vectors come in; there is no image code here."""
