"""SciNovelty: new compositions of familiar steps, with familiar, disguised and nonsensical controls."""

TRACK = "scinovelty"
FAMILIAR, NOVEL, TWIN = "familiar_control", "verifiable_novel_synthetic", "obfuscated_control"
NONSENSE, COMPETITION = "control_nonsense", "verifiable_novel_competition"
TIERS = {FAMILIAR: "Familiar", NOVEL: "Novel", TWIN: "Twin", NONSENSE: "Nonsense", COMPETITION: "Competition"}
"""With their names in reports."""
