"""The proof: from a `Curve` to a `Certificate` that it is free at every instant, or to a refusal.

proof     continuous collision checking of a whole curve, or of a straight joint move, sixteen spans at a time
gaps      one contact's gap over one span, by adaptive subdivision
headway   the speeds that those gaps have to suit
tools     the tools' tilt, and their straight lines
braking   a moving start, as a proved way to stop that is added to a motion from rest
motion    timing a `Path` and proving it, in turn, until it has its headway. All that is returned passes through it
"""
