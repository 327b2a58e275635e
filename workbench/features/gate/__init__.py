"""The gate: may this candidate replace the baseline?"""
