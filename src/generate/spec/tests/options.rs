use super::{shown, spec};

fn assert_axes(cases: &[(&str, &str)]) {
    let read = cases.iter().map(|(text, wanted)| (text, shown(&spec(text).listed_axes), wanted));
    let wrong: Vec<_> = read.filter(|(_, found, wanted)| found != *wanted).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn options_in_every_form() {
    assert_axes(&[
        (
            "## Themes\n- **Ocean**: waves, tides or reefs\n- **Dune** – sand\n- Fog (grey)",
            "Themes: Ocean|Dune|Fog",
        ),
        ("## 2. Style options\n1. Art deco\n2. Bauhaus", "Style: Art deco|Bauhaus"),
        ("Pick one of these moods for each card:\n* calm\n* loud", "Moods: calm|loud"),
        ("**Genres:**\n• Noir\n• Farce\n• Fable", "Genres: Noir|Farce|Fable"),
        (
            "## Themes\n\n- 🌊 Ocean\n\n- 🌵 Dune\n\n- 🌫 Fog\n\n- ...or your own",
            "Themes: Ocean|Dune|Fog",
        ),
        ("## Setting\nChoose one.\n\n- A ferry\n- A mine", "Setting: A ferry|A mine"),
        (
            "| # | Theme | Feel |\n|-|-|-|\n| 1 | Ocean | wet |\n| 2 | Dune | dry |\n| 3 | Fog | grey |",
            "Theme: Ocean|Dune|Fog",
        ),
        (
            "| Axis | Values |\n|-|-|\n| Tone | dry, warm, wry |\n| Era | 1920s, 1980s, now |",
            "Tone: dry|warm|wry; Era: 1920s|1980s|now",
        ),
        ("Tone: dry, warm or wry\nForm: sonnet or haiku", "Tone: dry|warm|wry; Form: sonnet|haiku"),
        ("## Requirements\n- **Tone**: dry, warm, or wry.\n- Under 60 words", "Tone: dry|warm|wry"),
        ("- Palette: black and white | neon | sepia", "Palette: black and white|neon|sepia"),
        (
            "Animal (pick one): fox, owl, eel\nBird: one of tern, wren, kite",
            "Animal: fox|owl|eel; Bird: tern|wren|kite",
        ),
        (
            "Vary these:\n- Mood: calm, loud, sly\n- Layout: grid, strip, ring",
            "Mood: calm|loud|sly; Layout: grid|strip|ring",
        ),
        (
            "## Vary\n- Moods\n  - calm\n  - loud\n  - sly\n- Forms\n  - ode\n  - song\n  - list",
            "Moods: calm|loud|sly; Forms: ode|song|list",
        ),
        ("## Themes\nOcean, dune, fog, moss", "Themes: Ocean|dune|fog|moss"),
        (
            "## Themes\n### Theme 1: Ocean\nWet.\n### Theme 2: Dune\nDry.\n### Theme 3: Fog\nGrey.",
            "Themes: Ocean|Dune|Fog",
        ),
        (
            "## App categories\n### Tools\n- Timer: counts\n- Ruler: measures\n### Games\n- Maze: puzzles\n- Snake: grows",
            "App categories: Timer|Ruler|Maze|Snake",
        ),
        (
            "## Themes\n### Ocean\n- Ink: blue\n- Pace: slow\n### Dune\n- Ink: tan\n- Pace: still\n### Fog\n- Ink: grey\n- Pace: soft",
            "Themes: Ocean|Dune|Fog",
        ),
        (
            "## Animals\n- Fox\n- Owl\n- Eel\n- Yak\n- Bee\n- Snow hare",
            "Animals: Fox|Owl|Eel|Yak|Bee|Snow hare",
        ),
        ("## Requirements\n### Themes\n- Ocean\n- Dune\n- Fog", "Themes: Ocean|Dune|Fog"),
        ("## Categories\n- Maps\n- Motion\n- Sound", "Categories: Maps|Motion|Sound"),
        ("Length: 50, 100 or 150 words", "Length: 50 words|100 words|150 words"),
        ("Pick a form (sonnet, haiku or ode).", "Form: sonnet|haiku|ode"),
        ("# Cards\n# Themes\n- Ocean\n- Dune\n- Fog", "Themes: Ocean|Dune|Fog"),
        ("Each card must use one of the following styles:\n- Flat\n- Clay", "Styles: Flat|Clay"),
        (
            "## Theme Development\nSome ideas:\n- Ocean\n- Dune\n- Fog",
            "Theme Development: Ocean|Dune|Fog",
        ),
    ]);
}

#[test]
fn options_in_other_languages() {
    assert_axes(&[
        (
            "## Themen\n- Wald\n- Meer\n- Stadt\n## Anforderungen\n- Kurz\n- Gereimt\n- Klar",
            "Themen: Wald|Meer|Stadt",
        ),
        ("## Tipos de tema\n- Selva\n- Mar\n- Nieve", "Tipos de tema: Selva|Mar|Nieve"),
        ("Ton : sec, tendre ou drôle", "Ton: sec|tendre|drôle"),
        (
            "## Estilos posibles\n- Barroco\n- Pop\n## Reglas\n- Breve\n- Claro\n- Sin rima",
            "Estilos: Barroco|Pop",
        ),
        (
            "## Темы\n- Лес\n- Море\n- Город\n## Требования\n- Кратко\n- Ясно\n- В рифму",
            "Темы: Лес|Море|Город",
        ),
        ("## テーマ\n・海\n・森\n・街\n## 要件\n- 短い\n- 明快\n- 敬語", "テーマ: 海|森|街"),
        ("风格：古典、现代或幽默", "风格: 古典|现代|幽默"),
        ("## 주제\n- 바다\n- 숲\n- 도시", "주제: 바다|숲|도시"),
        ("Nastrój: spokojny, głośny lub ponury", "Nastrój: spokojny|głośny|ponury"),
    ]);
}

#[test]
fn rules_are_never_axes() {
    let texts = [
        "## Requirements\n- Fast\n- Small\n- Clear\n- Neat\n- Bold\n- Calm",
        "## Style\n- Clean\n- Modern\n- Minimal",
        "## Styles\n- Use flat colours\n- Keep margins wide\n- No shadows",
        "## Theme rules\n- **Ink**: dark\n- **Pace**: slow\n- **Edge**: soft",
        "## Themes to avoid\n- War\n- Death\n- Money",
        "## Themes\n- **Colour**: warm\n- **Typography**: serif\n- **Layout**: grid",
        "Cover all of these topics:\n- Price\n- Size\n- Care",
        "Each page must have these types of content:\n- Hero\n- Prices\n- Footer",
        "## Topics\n- [ ] Price\n- [ ] Size\n- [ ] Care",
        "## Topics\n- What is it?\n- Who is it for?\n- Why now?",
        "## Sections\n- Hero\n- About\n- Team\n- Prices\n- Contact\n- Footer",
        "## Steps\n1. Sketch\n2. Ink\n3. Paint",
        "## Quality standards\n### Categories\n- Polish\n- Speed\n- Depth",
        "## Choose your area\n- Review what exists\n- Identify gaps\n- Consider feedback",
        "Tone: warm, clear and direct",
        "## Colour palette\n- Red\n- Navy\n- Cream\n- Gold\n- Black",
        "## User types\n- Admin: manages\n- Editor: edits\n- Viewer: reads",
        "## Pages\n- Home\n- About\n- Shop\n- Blog\n- Cart\n- Contact",
        "## Avoid\n### Themes\n- War\n- Death\n- Money",
        "| Field | Value |\n|-|-|\n| `queue` | billing, account or privacy |",
        "Tone: friendly, professional, brief",
        "Avoid: puns, rhyme or slang",
        "No dependencies: frameworks, fonts or images",
        "Browsers: Chrome, Firefox or Safari",
        "Audience: parents, teachers and children",
        "## Never use\n- Colours: red, pink or teal",
        "| Field | Type |\n|-|-|\n| title | text |\n| price | number |\n| tags | list |",
        "```\n## Themes\n- Ocean\n- Dune\n- Fog\n```",
        "## Masharti\n- Fupi na wazi kabisa\n- Bila vina\n- Mistari 4",
    ];
    assert_axes(&texts.map(|text| (text, "")));
}

#[test]
fn the_detail_is_what_follows_the_term() {
    let spec = spec("## Themes\n- **Ocean:** waves,\n  tides\n- Dune (dry)\n- Fog");
    let details: Vec<_> =
        spec.listed_axes[0].choices.iter().map(|choice| choice.detail.as_deref()).collect();
    assert_eq!(details, [Some("waves, tides"), Some("dry"), None]);
}
