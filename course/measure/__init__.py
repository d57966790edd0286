"""Five small experiments on a real model, and one recorded run of them."""
