"""The valid and invalid texts that the GUI fuzzers type and paste."""

TYPED_TEXTS = ["0", "1", "2", "7", "0,5", "-1", "1e-4", "1e10", "300", "", "nan", "x", "<b>&", "=1+1", "test", "?"]
TYPED_TEXTS += ["0.3", "sqrt(2)", "1/0"]
CLIPBOARD_TEXTS = [
    "a,b,c\n1,2,x\n2,1,y\n3,3,x\n4,0,z\n",
    "1e9;a\n1,000;b\n",
    "nothing",
    "1e90,1e-90,a\n-1e90,2e-90,b\n",
    "1\t2\tA\n3\t1\t\n",
    "0,5",
    "(3, 4) R",
    "1\t2\tC\ttest",
]
NOTE_TEXTS = ["A", "", "$x_1$", r"$\frac{1}{$", "<b>&", "a few words " * 30, "W" * 300, "$5 to $10"]
_EQUATIONS = ["1+3x1-x2=0", "x^2+y^2<2", "1/x=y", "x/0", "log(x)=y", "x9", "(x", "x^x^x^9", "0x", "1e300x*1e300", ""]
_EQUATIONS += ["sin(3x)+sin(3y)>-1", "sin(99x*y)=0"]
_FIELD_TEXTS = {
    "K(x, z)": ["(1+dot)^3", "exp(-distance)", "-dot", "x1*z1", "x3*z3", "1/distance", "exp(99dot)", "0", "x1", "(dot"],
    "φ(x)": ["x1, x2, x1*x2", "x1^2+x2^2", "sin(x1), x2", "x1, x1", "1", "log(x1)", "1/x2", "x3", "1e300x1", "x1,", ""],
    "Boundary": ["x2=x1", "x1^2+x2^2=0.5", "x2=sin(3x1)", "x1=9", "log(x1)=x2", "x3=0", "(x1", ""],
    "Trials": ["1", "2", "5", "0", "x"],
    "Points of the curve": ["5, 10", "2", "0.1, 1", "0", "1e10", "x", ""],
    "Width × height": ["8x6cm", "400x300", "20x20", "0x0", "x"],
    "Panel grid": ["cost=0.1,10", "cost=1,10 gamma=0.1,1", "nu=0.2,2", "epsilon=0,1", "x=1", "cost=", ""],
    "Other data": ["moons", "iris; sine", "xor; lab; blank", "missing.csv", ";", ""],
    "Colors": ["red, #0072b2", "white", "#12", ""],
    "Replace": ["Margin -> <b>&", "x -> $", "->", ""],
    "x range": ["-1, 1", "1, 1", "0, 1e300", ""],
    "y range": ["-1, 1", "2, 1", "0, 1e-300", ""],
}


def get_field_texts(accessible_name):
    """Return the texts to type into the line edit named `accessible_name`."""
    return _EQUATIONS if "quation" in accessible_name else _FIELD_TEXTS.get(accessible_name, TYPED_TEXTS)
