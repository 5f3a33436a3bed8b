"""The simulations in Lin, Nadler, Attie and Yandell's slides on normal scores."""
