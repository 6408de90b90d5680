"""What every service needs: errors, tokens, settings, serving and the database."""
