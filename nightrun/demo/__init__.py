"""notekeeper's night on the scripted model. No other part of the harness knows either of them."""
