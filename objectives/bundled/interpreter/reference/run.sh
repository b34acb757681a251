exec ./pebblejit
