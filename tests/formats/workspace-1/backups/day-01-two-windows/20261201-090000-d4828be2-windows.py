attempt = 0
