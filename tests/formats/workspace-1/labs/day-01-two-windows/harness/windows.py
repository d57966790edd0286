attempt = 2
