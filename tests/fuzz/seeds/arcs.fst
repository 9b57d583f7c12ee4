0 1 a x 0.5
1 0 b y 1e-3
1 0 c <eps>
1
