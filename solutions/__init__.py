"""The reference GPT, one module a lesson. Every exercise's blank is made from its definition here."""
