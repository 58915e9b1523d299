"""The edits that load a private industry and replace its link."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from index.catalog.catalog_rules import industries_called
from index.catalog.changes import Edit, Outcome, change_catalog
from index.catalog.edits import SaveIndustry
from index.catalog.loading import Load
from index.errors import UserError
from index.files.records import Catalog, PrivateCatalog
from index.integrity import history
from index.method.names import fold
from index.models import Assistant, Brand, Industry, audience
from index.models.catalog import new_secret
from index.text.phrases import listed
from index.text.slugs import slug_of, title_of


@dataclass(frozen=True)
class LoadFiles:
    """Apply `public`, which loads the public rows of some files, and then load their `private` industries.

    Those come last, so that their brands can be copied from the public rows.
    """

    public: Edit
    private: Sequence[PrivateCatalog]

    def apply(self, outcome: Outcome) -> None:
        self.public.apply(outcome)
        for file in self.private:
            LoadPrivate(file).apply(outcome)


@dataclass(frozen=True)
class LoadPrivate:
    """Add or update one private industry. A new one is not scheduled, so it spends nothing."""

    file: PrivateCatalog
    only_new: bool = False

    def apply(self, outcome: Outcome) -> None:
        file = self.file
        try:
            industry = self._existing()
            if industry and self.only_new:
                raise ValueError(f"{industry.client} already has an industry called {industry}.")
            is_new, panel = not industry, _assistants(file.terms.panel or ())
            industry = industry or self._create()
        except ValueError as error:
            raise UserError(f"{file.where}: {error}") from None
        with audience.of(industry):
            own = change_catalog(_Fill(industry, file, panel), reason=outcome.reason)
        if is_new:
            del own.counts["industries updated"]
            outcome.counts["private industries added"] += 1
        outcome.industries += own.industries
        outcome.counts.update(own.counts)
        outcome.warnings += own.warnings
        outcome.messages += own.messages
        added = [f"{industry}: Added in private, for {own.industries[0].client}."]
        outcome.industry_lines += added if is_new else own.lines

    def _existing(self) -> Industry | None:
        """A slug names one industry. A name does so together with its client, since clients may share it."""
        file, client = self.file, self.file.terms.client
        found = list(Industry.objects.filter(slug=file.slug)) if file.slug else industries_called(file.name)
        if public := next((industry for industry in found if not industry.private), None):
            raise ValueError(
                f"{public} ({public.slug}) is a public industry, and cannot become private. Give the client’s"
                f" industry a slug of its own, such as “{slug_of(client or 'client')}-{public.slug}”."
            )
        own = [industry for industry in found if not client or _is_called(industry.client, client)]
        if len(own) > 1:
            slugs = " or ".join(industry.slug for industry in own)
            raise ValueError(f"“{file.name}” could be {slugs}. Name the client, or use the slug.")
        if found and not own and file.slug:
            raise ValueError(
                f"the client of {file.slug} is {found[0].client}, not {client}. Give each client its own slug."
            )
        return own[0] if own else None

    def _create(self) -> Industry:
        file = self.file
        if not file.terms.client:
            raise ValueError(
                f"the private industry “{file.name}” needs a client."
                ' Name its brand with --client, or in TOML with client = "BRAND".'
            )
        # No slug is numbered, which would tell a client that there are others.
        slugs = [file.slug or slug_of(file.name), slug_of(f"{file.terms.client} {file.name}")]
        slug = next((slug for slug in slugs if not Industry.objects.filter(slug=slug).exists()), None)
        if not slug:
            raise ValueError(f"the slugs {listed(slugs)} are taken. Give it one of its own.")
        return Industry.objects.create(
            slug=slug, name=title_of(file.name), private=True, secret=new_secret(), open=True
        )


@dataclass(frozen=True)
class _Fill:
    industry: Industry
    file: PrivateCatalog
    panel: list[Assistant]

    def apply(self, outcome: Outcome) -> None:
        slug, rows, terms = self.industry.slug, self.file.rows, self.file.terms
        catalog = Catalog(
            industries=[replace(row, slug=slug) for row in rows.industries],
            questions=[replace(row, industry=slug) for row in rows.questions],
            brands=[replace(row, industry=slug) for row in rows.brands],
        )
        Load(catalog).apply(outcome)
        industry = Industry.objects.get(pk=self.industry.pk)
        given = {
            "client": industry.client or self._client(),
            "cadence_days": terms.cadence_days,
            "monthly_budget": terms.monthly_budget,
        }
        values: dict[str, object] = {
            name: value for name, value in given.items() if value not in (None, getattr(industry, name))
        }
        if terms.panel is not None and set(self.panel) != set(industry.panel.all()):
            values["panel"] = self.panel
        outcome.industries = [] if values else [industry]
        if values:
            SaveIndustry(industry, values).apply(outcome)
            outcome.counts["industries updated"] = 1

    def _client(self) -> Brand:
        name, brands = self.file.terms.client, list(Brand.objects.listed_in(self.industry).with_rules())
        if found := next((brand for brand in brands if _is_called(brand, name)), None):
            return found
        known = f"They are {listed([brand.name for brand in brands], most=12)}." if brands else "It has none."
        raise UserError(
            f"{self.file.where}: the client, “{name}”, is not among the industry’s brands. {known}"
        )


def _is_called(brand: Brand | None, name: str) -> bool:
    if not brand:
        return False
    return name == brand.slug or fold(name) in {fold(alias.text) for alias in brand.rules().aliases}


def _assistants(slugs: Sequence[str]) -> list[Assistant]:
    known = {assistant.slug: assistant for assistant in Assistant.objects.exclude(provider="")}
    for slug in slugs:
        if slug not in known:
            raise ValueError(f"there is no assistant called “{slug}”. There are: {', '.join(known)}.")
    return [known[slug] for slug in slugs]


@dataclass(frozen=True)
class ReplaceLink:
    """Give a private industry a new secret, so that its old link opens nothing."""

    industry: Industry
    secret: str = field(default_factory=new_secret)

    def apply(self, outcome: Outcome) -> None:
        SaveIndustry(self.industry, {"secret": self.secret}).apply(outcome)
        history.note(self.industry, "Its secret link was replaced.")
