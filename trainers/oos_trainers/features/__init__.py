"""What a head reads of a text: sentence embeddings, character n-grams and word vectors."""
