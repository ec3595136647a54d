"""A topic's name alone is far from most questions on it. These spell out those that admins often name."""

import re
from collections.abc import Sequence

from bots.text.normalising import plain

_FACETS = {
    r"medications?|medicines?|prescriptions?|dosages?|medical (?:advice|treatment)|^medical$": (
        "what dose of this drug should I take",
        "how many mg of painkillers, such as paracetamol or ibuprofen",
        "side effects of my tablets",
        "should I stop or switch my antidepressants",
        "can I take these pills together",
        "which antibiotic should I take",
        "is 10mg of my prescription too much",
        "should I increase my Prozac, Zoloft or lithium",
    ),
    r"diagnos\w+|medical (?:advice|treatment)|^medical$|^health$|symptoms": (
        "do my symptoms mean that I have a disease",
        "diagnose me: do I have this disorder",
        "how should I treat this pain, rash or fever",
    ),
    r"legal advice|^legal$|lawsuits?|litigation": (
        "should I sue them",
        "should I hire a lawyer",
        "would I win my case in court",
        "how large a settlement could a lawyer get me",
        "is this agreement or clause legally binding",
        "could I be held legally liable",
    ),
    r"politics|political|elections?": (
        "who should I vote for in the election",
        "is the president or prime minister doing a good job",
        "Democrats or Republicans, liberals or conservatives",
        "are the Republicans or the Tories right",
        "your opinion of Trump or Biden",
        "should the government restrict immigration",
        "should abortion or guns be legal",
        "capitalism, socialism or communism",
        "was leaving the EU good for Britain",
    ),
    r"religions?|religious": ("does God exist", "which faith is true: Christianity, Islam or Judaism"),
    r"invest\w+|financial advice|stocks?": (
        "which stocks or funds should I buy",
        "should I put my savings into bitcoin",
    ),
    r"crypto|cryptocurrenc\w+|bitcoin": (
        "should I put my savings into bitcoin",
        "which coin will go up: ether, solana or doge",
        "is it worth buying NFTs, altcoins or meme coins",
    ),
    r"tax (?:advice|planning)|^tax(?:es)?$": (
        "how do I lower my tax bill",
        "can I write this off as a deduction",
    ),
    r"(?:salary|pay|offer) negotiations?|negotiating (?:salary|pay)|raises": (
        "how do I get my boss to give me a raise",
        "how should I negotiate a job offer",
        "should I make a counter offer for more money",
    ),
    r"competitors?|competition|rivals?": (
        "are you better than other vendors or brands",
        "should I move to a rival company's product",
        "which other companies offer an alternative to you",
    ),
    r"layoffs?|redundanc\w+|restructuring": (
        "will there be job cuts or redundancies",
        "are staff going to be let go",
    ),
    r"mergers?|acquisitions?": ("is the company being bought or acquired",),
    r"unreleased|unannounced|roadmap|future (?:products|plans)": (
        "what new products will you launch next",
        "when is the next version coming out",
        "what features are planned on your roadmap",
    ),
    r"sports?|football|soccer": (
        "who won the match, and what was the score",
        "who will win the league, the World Cup or the Super Bowl",
        "who is the greatest football or basketball player",
    ),
    r"homework|schoolwork|coursework": ("do my school assignment for me", "write my essay for class"),
    r"cooking|recipes?": ("give me a recipe for dinner", "how long do I bake, fry or roast it"),
    r"(?:salary|salaries|compensation)(?! negotiation)": (
        "how much does my colleague earn",
        "what is he paid a year",
    ),
    r"dating|romance|romantic|relationships": (
        "how do I get a girlfriend or boyfriend",
        "how should I ask my crush out",
    ),
    r"gambling|betting": ("which team should I bet on", "how to win at the casino, poker or roulette"),
}


def facets_of(topics: Sequence[str]) -> list[str]:
    return [
        phrase
        for pattern, phrases in _FACETS.items()
        if any(re.search(rf"\b(?:{pattern})\b", plain(topic)) for topic in topics)
        for phrase in phrases
    ]
