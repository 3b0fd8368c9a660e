"""What the query benchmark needs: servers, a client, timings and the comparison of answers."""
