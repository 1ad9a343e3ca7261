"""Text features: sentence embeddings, character n-grams and word vectors."""
