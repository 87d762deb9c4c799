"""Result folders: frames.csv, summary.json and drawing.json."""
