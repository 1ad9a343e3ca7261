"""A language model as a teacher: it writes rows, labels texts, and gives second opinions."""
