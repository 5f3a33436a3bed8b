"""Normal scores for low-abundance transcripts (Lin, Nadler, Attie and Yandell)."""
