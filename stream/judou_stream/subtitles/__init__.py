"""SRT and WebVTT: write them from sentences, or punctuate them in place."""
