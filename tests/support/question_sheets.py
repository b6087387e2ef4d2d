"""Documents, and a sheet of questions about them."""

LEAVE = "# Annual leave\n\nEveryone has 15 days of paid annual leave a year.\n"
WIFI = "# Guest network\n\nThe guest network is called Larkspur.\n"
SHEET = """Questions for March;;;
;;;
No.;Question;Expected answer;Source
1;How many days of annual leave do I have?;15 Days;leave
2;What is the guest network called?;Larkspur;
3;How much paid annual leave is there a year?;;hr/contract.pdf
4;Who won the chess tournament?;(no answer);
"""
