"""Small casts, and a member who talks to them through the router."""

from dataclasses import dataclass

from bots.encoders.embedder import Embedder
from bots.knowledge.passage import Passage
from bots.routing.router import Router
from personas.cast import Cast
from personas.schema import Persona


def persona(id, *examples, **keys):
    return Persona(id=id, scope={"examples": examples, "out_of_scope": keys.pop("out_of_scope", "")}, **keys)


IT = persona(
    "it",
    "my vpn keeps dropping",
    "I forgot my password",
    "my laptop will not start",
    "the printer is jammed",
    "which wifi network should I use",
    "can you help me install some software",
    description="Laptops, accounts, VPN and software.",
)
HR = persona(
    "hr",
    "how many vacation days do I get",
    "I am sick today",
    "when is payday",
    "how long is parental leave",
    "how do I claim expenses",
    "where is my payslip",
    description="Leave, sick days, pay and benefits.",
)
OFFICE = persona(
    "office",
    "where can I park",
    "I lost my badge",
    "book a meeting room",
    "when is the office open",
    "a visitor is coming tomorrow",
)

PAGES = {
    "vpn.md": "Install the VPN client and sign in. If the tunnel drops, switch the protocol to TCP.",
    "printers.md": "Printers are on each floor. To clear a paper jam, open the rear tray.",
    "leave.md": "Employees get 25 days of annual leave. Unused vacation days carry over until March.",
    "pension.md": "The company matches pension contributions up to five percent of salary.",
}


@dataclass
class Member:
    cast: Cast
    router: Router
    embedder: Embedder | None

    @classmethod
    async def meets(cls, embedder, *personas, pages=PAGES, embedded=True):
        """A persona's `knowledge` names pages."""

        async def read(name):
            passage = Passage(document=name, position=0, headings=(), text=pages[name])
            return passage, (await embedder.embed([passage.text]))[0] if embedder and embedded else None

        documents = {each.id: [await read(source.path) for source in each.knowledge] for each in personas}
        cast = Cast(personas)
        return cls(cast, await Router.train(cast, documents, embedder), embedder)

    async def vector(self, text):
        return await self.embedder.embed_query(text) if self.embedder else None

    async def route(self, text, to, earlier=(), candidates=None, **situation):
        return self.router.route(
            text,
            await self.vector(text),
            speaker=to,
            candidates=list(self.cast) if candidates is None else candidates,
            earlier=[(said, await self.vector(said)) for said in earlier],
            **situation,
        )

    async def says(self, text, to, earlier=(), **situation):
        """The guest's id after a handoff, and otherwise the decision."""
        route = await self.route(text, to, earlier, **situation)
        return route.personas[0] if route.decision == "hand_off" else route.decision

    async def is_passed_on(self, text, by, candidates=None):
        candidates = list(self.cast) if candidates is None else candidates
        return self.router.pick(text, await self.vector(text), caller=by, candidates=candidates)
