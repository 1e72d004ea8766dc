//! A parsed module, flattened so that any thread can hold a node and step to its parent at no cost.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use tree_sitter::{Language, Parser};

use super::names::Names;

/// Deeper trees are treated as unparsed. CPython itself refuses 200 nested brackets.
pub const MAX_DEPTH: usize = 2000;

macro_rules! grammar_names {
    ($name:ident: $($variant:ident = $text:literal),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($variant,)* Other }

        impl $name {
            fn named(text: &str) -> Self {
                match text { $($text => Self::$variant,)* _ => Self::Other }
            }
        }
    };
}

grammar_names! { Kind:
    AliasedImport = "aliased_import", ArgumentList = "argument_list", AsPattern = "as_pattern",
    AsTarget = "as_pattern_target", Assert = "assert_statement", Assignment = "assignment", Attribute = "attribute",
    AugmentedAssignment = "augmented_assignment", Binary = "binary_operator", Block = "block",
    Boolean = "boolean_operator", Call = "call", Class = "class_definition", Comment = "comment",
    Comparison = "comparison_operator", ConcatenatedString = "concatenated_string",
    Conditional = "conditional_expression", Decorated = "decorated_definition", Decorator = "decorator",
    DefaultParameter = "default_parameter", Delete = "delete_statement", Dict = "dictionary",
    DictComprehension = "dictionary_comprehension", DictSplat = "dictionary_splat",
    DictSplatPattern = "dictionary_splat_pattern", DottedName = "dotted_name", Elif = "elif_clause",
    Except = "except_clause", ExpressionList = "expression_list", ExpressionStatement = "expression_statement",
    False = "false", Float = "float", For = "for_statement", ForIn = "for_in_clause",
    Function = "function_definition", FutureImport = "future_import_statement", Generator = "generator_expression",
    Global = "global_statement", Identifier = "identifier", If = "if_statement", Import = "import_statement",
    ImportFrom = "import_from_statement", Integer = "integer", Interpolation = "interpolation",
    Keyword = "keyword_argument", KeywordSeparator = "keyword_separator", Lambda = "lambda",
    LambdaParameters = "lambda_parameters", LineContinuation = "line_continuation", List = "list",
    ListComprehension = "list_comprehension", ListPattern = "list_pattern", ListSplat = "list_splat",
    ListSplatPattern = "list_splat_pattern", Module = "module", None = "none", Nonlocal = "nonlocal_statement",
    Not = "not_operator", Pair = "pair", Parameters = "parameters", Parenthesized = "parenthesized_expression",
    PatternList = "pattern_list", PositionalSeparator = "positional_separator", RelativeImport = "relative_import",
    Return = "return_statement", Set = "set", SetComprehension = "set_comprehension", Slice = "slice",
    String = "string", StringContent = "string_content", StringStart = "string_start", Subscript = "subscript",
    True = "true", Try = "try_statement", Tuple = "tuple", TuplePattern = "tuple_pattern", Type = "type",
    TypeParameters = "type_parameter", TypedDefaultParameter = "typed_default_parameter",
    TypedParameter = "typed_parameter", Unary = "unary_operator", Walrus = "named_expression",
    While = "while_statement", Wildcard = "wildcard_import", With = "with_statement", WithItem = "with_item",
    Yield = "yield",
}

grammar_names! { Field:
    Alias = "alias", Arguments = "arguments", Attribute = "attribute", Body = "body",
    FormatSpecifier = "format_specifier", Function = "function", Key = "key", Left = "left",
    ModuleName = "module_name", Name = "name", Object = "object", Operator = "operator", Parameters = "parameters",
    Right = "right", Subscript = "subscript", Superclasses = "superclasses", Type = "type", Value = "value",
}

struct Grammar {
    language: Language,
    /// By kind id; `None` for punctuation and keywords.
    kinds: Vec<Option<Kind>>,
    fields: Vec<Field>,
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    let language = Language::from(tree_sitter_python::LANGUAGE);
    let kind = |id| language.node_kind_is_named(id).then(|| Kind::named(language.node_kind_for_id(id).unwrap_or("")));
    let field = |id| Field::named(language.field_name_for_id(id).unwrap_or(""));
    let kinds = (0..language.node_kind_count() as u16).map(kind).collect();
    let fields = (0..=language.field_count() as u16).map(field).collect();
    Grammar { language, kinds, fields }
});

thread_local!(static PARSER: RefCell<Parser> = RefCell::new({
    let mut parser = Parser::new();
    parser.set_language(&GRAMMAR.language).expect("the grammar matches the library");
    parser
}));

/// Nodes are stored in source order, so the descendants of one are those up to its `after`.
struct Stored {
    kind: Kind,
    field: Field,
    start: u32,
    end: u32,
    parent: u32,
    after: u32,
}

pub struct Module {
    pub path: String,
    pub text: Arc<str>,
    /// The first byte that is not valid Python.
    pub syntax_error: Option<usize>,
    nodes: Vec<Stored>,
    comments: Vec<Range<usize>>,
    line_ends: Vec<usize>,
    pub(super) names: Names,
}

impl Module {
    pub fn parse(path: &str, text: Arc<str>) -> Self {
        let tree = PARSER.with_borrow_mut(|parser| parser.parse(&*text, None)).expect("parsing has no time limit");
        let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let (path, nodes, comments, names) = (path.to_owned(), Vec::new(), Vec::new(), Names::default());
        let mut module = Self { path, text, syntax_error: None, nodes, comments, line_ends, names };
        module.syntax_error = crate::splice::lone_carriage_return(&module.text);
        module.flatten(&tree);
        module.names = Names::of(&module);
        module
    }

    fn flatten(&mut self, tree: &tree_sitter::Tree) {
        let (grammar, has_error) = (&*GRAMMAR, tree.root_node().has_error());
        let mut cursor = tree.walk();
        let mut open: Vec<u32> = Vec::new();
        loop {
            let node = cursor.node();
            let parent = open.last().copied().unwrap_or(0);
            // The grammar does not know defaults of type parameters, which are valid Python.
            let is_new_syntax = || open.iter().any(|&index| self.nodes[index as usize].kind == Kind::TypeParameters);
            if open.len() >= MAX_DEPTH || has_error && (node.is_error() || node.is_missing()) && !is_new_syntax() {
                self.syntax_error.get_or_insert(node.start_byte());
            }
            let field = || cursor.field_id().map_or(Field::Other, |id| grammar.fields[usize::from(id.get())]);
            let kind = match grammar.kinds.get(usize::from(node.kind_id())) {
                Some(&Some(Kind::Comment)) => {
                    self.comments.push(node.byte_range());
                    None
                }
                Some(&Some(Kind::LineContinuation)) => None,
                Some(&None) => {
                    let in_operation =
                        [Kind::Binary, Kind::AugmentedAssignment].contains(&self.nodes[parent as usize].kind);
                    (in_operation && field() == Field::Operator).then_some(Kind::Other)
                }
                kind => Some(kind.copied().flatten().unwrap_or(Kind::Other)),
            };
            if let Some(kind) = kind {
                let (index, start, end) = (self.nodes.len() as u32, node.start_byte() as u32, node.end_byte() as u32);
                self.nodes.push(Stored { kind, field: field(), start, end, parent, after: index + 1 });
                if kind != Kind::StringContent && open.len() < MAX_DEPTH && cursor.goto_first_child() {
                    open.push(index);
                    continue;
                }
            }
            while !cursor.goto_next_sibling() {
                let Some(finished) = open.pop() else { return };
                cursor.goto_parent();
                self.nodes[finished as usize].after = self.nodes.len() as u32;
            }
        }
    }

    pub fn root(&self) -> Node<'_> {
        self.node(0)
    }

    pub(super) fn node(&self, index: u32) -> Node<'_> {
        Node { module: self, index }
    }

    /// The smallest node that holds byte `offset`.
    pub fn node_at(&self, offset: usize) -> Node<'_> {
        let last_started = self.nodes.partition_point(|node| node.start as usize <= offset).saturating_sub(1);
        let node = self.node(last_started as u32);
        node.and_ancestors().find(|node| node.range().contains(&offset)).unwrap_or(self.root())
    }

    pub fn line_at(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset) + 1
    }

    /// The comments that overlap `range`.
    pub fn comments_in(&self, range: Range<usize>) -> &[Range<usize>] {
        let rest = &self.comments[self.comments.partition_point(|comment| comment.end <= range.start)..];
        &rest[..rest.partition_point(|comment| comment.start < range.end)]
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub module: &'a Module,
    pub(super) index: u32,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index && std::ptr::eq(self.module, other.module)
    }
}

impl Eq for Node<'_> {}

impl Hash for Node<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (std::ptr::from_ref(self.module), self.index).hash(state);
    }
}

impl<'a> Node<'a> {
    fn stored(self) -> &'a Stored {
        &self.module.nodes[self.index as usize]
    }

    pub fn kind(self) -> Kind {
        self.stored().kind
    }

    pub fn is(self, kind: Kind) -> bool {
        self.kind() == kind
    }

    /// Which part of its parent this node is.
    pub fn role(self) -> Field {
        self.stored().field
    }

    pub fn start(self) -> usize {
        self.stored().start as usize
    }

    pub fn end(self) -> usize {
        self.stored().end as usize
    }

    pub fn range(self) -> Range<usize> {
        self.start()..self.end()
    }

    pub fn text(self) -> &'a str {
        &self.module.text[self.range()]
    }

    pub fn line(self) -> usize {
        self.module.line_at(self.start())
    }

    /// The root is its own parent.
    pub fn parent(self) -> Self {
        self.module.node(self.stored().parent)
    }

    pub fn and_ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| (node.index != 0).then(|| node.parent()))
    }

    /// The nearest node of this kind above this one.
    pub fn enclosing(self, kind: Kind) -> Option<Self> {
        self.and_ancestors().skip(1).find(|node| node.is(kind))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let within = move |index| (index < self.stored().after).then(|| self.module.node(index));
        std::iter::successors(within(self.index + 1), move |child| within(child.stored().after))
    }

    pub fn and_descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.stored().after).map(|index| self.module.node(index))
    }

    pub fn contains(self, other: Self) -> bool {
        std::ptr::eq(self.module, other.module) && (self.index..self.stored().after).contains(&other.index)
    }

    pub fn first(self) -> Option<Self> {
        self.children().next()
    }

    pub fn get(self, field: Field) -> Option<Self> {
        self.children().find(|child| child.role() == field)
    }

    /// The text of a part, or nothing if it is absent.
    pub fn text_of(self, field: Field) -> &'a str {
        self.get(field).map_or("", Self::text)
    }

    /// The statement that this node is part of.
    pub fn statement(self) -> Self {
        self.and_ancestors().find(|node| matches!(node.parent().kind(), Kind::Block | Kind::Module)).unwrap_or(self)
    }

    /// The call that calls this expression.
    pub fn call(self) -> Option<Self> {
        (self.role() == Field::Function).then(|| self.parent())
    }

    /// For the `x` of `x.name`: the name, and the whole attribute.
    pub fn member(self) -> Option<(&'a str, Self)> {
        (self.role() == Field::Object).then(|| (self.parent().text_of(Field::Attribute), self.parent()))
    }

    /// For the call `x.name(...)`: `x` and the name.
    pub fn method(self) -> Option<(Self, &'a str)> {
        let function = self.get(Field::Function)?;
        Some((function.get(Field::Object)?, function.text_of(Field::Attribute)))
    }

    /// The arguments of a call as written, keywords and splats included.
    pub fn written_arguments(self) -> Vec<Self> {
        match self.get(Field::Arguments) {
            Some(list) if list.is(Kind::ArgumentList) => list.children().collect(),
            lone_generator => lone_generator.into_iter().collect(),
        }
    }

    /// For a function or class: the expressions after each `@`.
    pub fn decorators(self) -> impl Iterator<Item = Self> {
        let holder = if self.parent().is(Kind::Decorated) { self.parent() } else { self };
        holder.children().filter(|child| child.is(Kind::Decorator)).filter_map(Self::first)
    }
}
