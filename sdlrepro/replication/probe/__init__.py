"""Figure 3: are the dictionaries discriminative by themselves?"""
