"""Summarizes a talkspan report with pandas: python3 analyze.py REPORT_DIRECTORY"""

import sys
from pathlib import Path

import pandas as pd


def read_table(name):
    """Reads a table of the report. An empty cell is unknown, and a name such as 007 or NA stays text."""
    return pd.read_csv(Path(sys.argv[1], name), dtype={"participant": str}, keep_default_na=False, na_values="")


# Conversation minutes per analyzed hour, over the days with at least 8 analyzed hours.
daily = read_table("daily.csv").query("heard_minutes >= 8 * 60")
totals = daily.groupby("participant")[["conversation_minutes", "heard_minutes"]].sum()
for participant, minutes in (60 * totals.conversation_minutes / totals.heard_minutes).items():
    print(f"{participant}: {minutes:.2f} min of conversation an hour")

# The correlation of a survey's mood with conversation before the prompt, where most of that time was analyzed.
segments = read_table("segments.csv").query("analyzed_fraction >= 0.5")
correlation = segments.mood.corr(segments.conversation_minutes / segments.heard_minutes)
print(f"mood and conversation: r = {correlation:.3f}, n = {len(segments)}")
