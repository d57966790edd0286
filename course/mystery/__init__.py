"""Mystery nights: a real run with one fault in it, for the learner to find. See docs/learners.md."""
