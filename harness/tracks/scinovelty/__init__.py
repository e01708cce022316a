"""SciNovelty: new compositions of familiar steps, with familiar, disguised and nonsensical controls."""
