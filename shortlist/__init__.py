import gc

# Django and the SDKs create very many long-lived objects. At Python's default threshold of 700, walking
# them again and again takes about a third of the time that a process needs to start.
gc.set_threshold(50_000)
