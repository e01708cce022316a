"""Working a campaign's figures out again from its events, and naming whatever does not hold."""
