//! The kinds of node and the fields of the grammar that the analysis tells apart.

macro_rules! grammar_names {
    ($name:ident: $($variant:ident = $text:literal),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($variant,)* Other }

        impl $name {
            pub(super) fn named(text: &str) -> Self {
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
    String = "string", StringContent = "string_content", StringEnd = "string_end", StringStart = "string_start",
    Subscript = "subscript", True = "true", Try = "try_statement", Tuple = "tuple", TuplePattern = "tuple_pattern",
    Type = "type", TypeParameters = "type_parameter", TypedDefaultParameter = "typed_default_parameter",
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
