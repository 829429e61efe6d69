"""Language models as policies: by their replies, or by their probabilities."""
