"""The photo view: decoding, face detection, apparent gender and the vote."""
