"""Table 2 and Figure 4: two textures, told apart by their patches."""
