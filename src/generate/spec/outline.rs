//! Every list in a spec, whatever its form, with the words that introduce it.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::entry::Entry;
use crate::types::{first_bytes, last_bytes, one_line};

/// How much of a heading or an introduction is kept.
const CONTEXT_BYTES: usize = 300;

/// Reading stops after this many blocks and pieces of text, far beyond any spec that people write.
const MAX_EVENTS: usize = 30_000;

/// How a list is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Bullets,
    Checklist,
    Table,
    /// The subheadings of one heading.
    Headings,
    /// The lines of a paragraph.
    Prose,
}

/// Entries that stand together.
#[derive(Clone, Debug, Default)]
pub struct List {
    pub form: Form,
    pub entries: Vec<Entry>,
    /// The headings above it, the nearest last. The document's title is left out.
    pub headings: Vec<Heading>,
    /// The paragraph just above, or the item that holds it.
    pub intro: String,
    /// A table's column titles.
    pub columns: Vec<String>,
    /// Whether nothing but its introduction stands between it and its heading.
    pub opens_section: bool,
    /// Its place in the text, with the introduction if that ends in a colon.
    pub span: Range<usize>,
}

/// A heading, and the paragraph just below it.
#[derive(Clone, Debug, Default)]
pub struct Heading {
    pub text: String,
    pub opening: String,
    /// Whether it is the first subheading of the heading above it.
    pub is_first: bool,
    pub start: usize,
}

struct Section {
    level: usize,
    heading: Heading,
    blocks: usize,
    subsections: Vec<Entry>,
}

/// The text of a block that is being read.
#[derive(Default)]
struct Block {
    text: String,
    /// The length of the bold text that it starts with.
    bold: Option<usize>,
    start: usize,
}

#[derive(Default)]
struct Reader {
    lists: Vec<List>,
    sections: Vec<Section>,
    open_lists: Vec<List>,
    open_items: Vec<Block>,
    block: Block,
    paragraph_lines: Vec<Entry>,
    /// The paragraph that has just ended, and where it started.
    intro: Option<(String, usize)>,
    row: Vec<String>,
    in_code: bool,
    has_title: bool,
}

/// The lists in `body`, in order.
pub fn lists_in(body: &str) -> Vec<List> {
    // Bullets pasted from a word processor become Markdown's, in the same number of bytes.
    let body = ["\n•", "\n・", "\n●", "\n–"]
        .iter()
        .fold(body.to_owned(), |body, bullet| body.replace(bullet, "\n-  "));
    let mut reader = Reader::default();
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS;
    for (event, span) in Parser::new_ext(&body, options).into_offset_iter().take(MAX_EVENTS) {
        reader.read(event, span);
    }
    reader.lists.append(&mut reader.open_lists);
    reader.close_sections(0, body.len());
    reader.lists.sort_by_key(|list| list.span.start);
    reader.lists
}

impl Reader {
    fn read(&mut self, event: Event, span: Range<usize>) {
        let in_item = !self.open_items.is_empty();
        match event {
            Event::Start(Tag::CodeBlock(_)) => (self.in_code, self.intro) = (true, None),
            Event::End(TagEnd::CodeBlock) => self.in_code = false,
            Event::Text(text) if !self.in_code => self.current().text += &text,
            Event::Code(text) => self.current().text += &text,
            Event::End(TagEnd::Strong) => {
                let block = self.current();
                block.bold = block.bold.or(Some(block.text.len()));
            }
            Event::Start(Tag::Strong) if !self.current().text.contains(char::is_alphabetic) => {}
            Event::Start(Tag::Strong) => self.current().bold = self.current().bold.or(Some(0)),
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph) if in_item => {
                self.current().text += "\n";
            }
            Event::SoftBreak | Event::HardBreak => self.end_line(span.end),
            Event::End(TagEnd::Paragraph) => self.end_paragraph(span),
            Event::Start(Tag::Paragraph | Tag::Heading { .. } | Tag::TableCell) if !in_item => {
                self.block = Block { start: span.start, ..Block::default() };
            }
            Event::End(TagEnd::Heading(level)) if !in_item => {
                self.open_section(level as usize, span.start)
            }
            Event::Start(Tag::List(_)) => self.open_list(Form::Bullets, span),
            Event::Start(Tag::Table(_)) if !in_item => self.open_list(Form::Table, span),
            Event::End(TagEnd::List(_)) => self.lists.extend(self.open_lists.pop()),
            Event::End(TagEnd::Table) if !in_item => self.lists.extend(self.open_lists.pop()),
            Event::Start(Tag::Item) => {
                self.open_items.push(Block { start: span.start, ..Block::default() })
            }
            Event::End(TagEnd::Item) => {
                let item = self.open_items.pop().unwrap_or_default();
                self.add(Entry::new(&item.text, item.bold, span));
            }
            Event::TaskListMarker(_) if let Some(list) = self.open_lists.last_mut() => {
                list.form = Form::Checklist
            }
            Event::End(TagEnd::TableCell) if !in_item => self.row.push(one_line(&self.block.text)),
            Event::End(TagEnd::TableHead)
                if !in_item && let Some(table) = self.open_lists.last_mut() =>
            {
                table.columns = std::mem::take(&mut self.row);
            }
            Event::End(TagEnd::TableRow) if !in_item => {
                let cells = std::mem::take(&mut self.row);
                self.add(Entry::of_row(cells, span));
            }
            _ => {}
        }
    }

    fn current(&mut self) -> &mut Block {
        self.open_items.last_mut().unwrap_or(&mut self.block)
    }

    fn add(&mut self, entry: Entry) {
        if let Some(list) = self.open_lists.last_mut().filter(|_| !entry.label.is_empty()) {
            list.entries.push(entry);
        }
    }

    fn headings(&self) -> Vec<Heading> {
        let named = self.sections.iter().filter(|section| !section.heading.text.is_empty());
        named.map(|section| section.heading.clone()).collect()
    }

    fn end_line(&mut self, end: usize) {
        let line = std::mem::replace(&mut self.block, Block { start: end, ..Block::default() });
        self.paragraph_lines.push(Entry::new(&line.text, line.bold, line.start..end));
    }

    fn end_paragraph(&mut self, span: Range<usize>) {
        self.end_line(span.end);
        let entries = std::mem::take(&mut self.paragraph_lines);
        let text = entries.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join(" ");
        let mut prose =
            List { form: Form::Prose, headings: self.headings(), span, ..List::default() };
        if let Some(section) =
            self.sections.last_mut().filter(|section| section.heading.opening.is_empty())
        {
            prose.opens_section = section.blocks == 0;
            section.heading.opening = last_bytes(&text, CONTEXT_BYTES).to_owned();
        }
        // Hard wrapping breaks a sentence anywhere, while a label starts a line of its own.
        let last = entries.last().filter(|last| last.text.starts_with(|c: char| !c.is_lowercase()));
        let (text, start) =
            last.map_or((&text, prose.span.start), |last| (&last.text, last.span.start));
        self.intro = Some((last_bytes(text, CONTEXT_BYTES).to_owned(), start));
        self.lists.push(List { entries, ..prose });
    }

    fn open_list(&mut self, form: Form, mut span: Range<usize>) {
        let holder = self
            .open_items
            .last()
            .map(|item| (one_line(last_bytes(&item.text, CONTEXT_BYTES)), item.start));
        let is_nested = holder.is_some();
        let (intro, intro_start) = holder.or(self.intro.take()).unwrap_or_default();
        if is_nested || intro.ends_with([':', '：']) {
            span.start = intro_start;
        }
        let mut list = List { form, headings: self.headings(), intro, span, ..List::default() };
        if let Some(section) = self.sections.last_mut().filter(|_| !is_nested) {
            list.opens_section = section.blocks == 0;
            section.blocks += 1;
        }
        self.open_lists.push(list);
    }

    fn open_section(&mut self, level: usize, start: usize) {
        self.close_sections(level, start);
        let is_title = level == 1 && !self.has_title;
        self.has_title = true;
        let text = if is_title {
            String::new()
        } else {
            one_line(first_bytes(&self.block.text, CONTEXT_BYTES))
        };
        let is_first = self.sections.last().is_none_or(|parent| parent.subsections.is_empty());
        let heading = Heading { text, opening: String::new(), is_first, start };
        self.sections.push(Section { level, heading, blocks: 0, subsections: Vec::new() });
        self.intro = None;
    }

    /// Ends the sections at `level` and below. Each becomes an entry of the one that holds it.
    fn close_sections(&mut self, level: usize, end: usize) {
        while self.sections.last().is_some_and(|section| section.level >= level) {
            let headings = self.headings();
            let Some(Section { heading, subsections, .. }) = self.sections.pop() else { break };
            if let Some(parent) = self.sections.last_mut() {
                let mut entry = Entry::new(&heading.text, None, heading.start..end);
                entry.explain(&heading.opening);
                parent.subsections.push(entry);
            }
            if let Some(first) = subsections.first().filter(|_| !heading.text.is_empty()) {
                let (span, intro) = (first.span.start..end, heading.opening);
                let form = Form::Headings;
                self.lists.push(List {
                    form,
                    entries: subsections,
                    headings,
                    intro,
                    span,
                    opens_section: true,
                    columns: Vec::new(),
                });
            }
        }
    }
}
