//! Evaluates expressions.

use minijinja::Value;
use minijinja::machinery::ast::{
    BinOp, BinOpKind, Compare, CompareOpKind, Expr, Map, Slice, UnaryOpKind,
};
use minijinja::value::Tuple;

use super::Decision;
use super::values::is_hashable;
use super::{Host, Interpreter, Outcome, Unknown, dict, fail, is_unknown, list};

/// What a new list or dict costs, which bounds how deeply they can be nested.
const CONTAINER_STEPS: usize = 64;

impl<'a, H: Host<'a>> Interpreter<'a, H> {
    pub(super) fn evaluate(&mut self, expression: &'a Expr<'a>) -> Outcome<Value> {
        self.nested(|run| run.expression(expression))
    }

    fn expression(&mut self, expression: &'a Expr<'a>) -> Outcome<Value> {
        match expression {
            Expr::Const(constant) => Ok(constant.value.clone()),
            Expr::Var(variable) => self.lookup(variable.id),
            Expr::GetAttr(access) => self
                .evaluate(&access.expr)
                .and_then(|value| self.item(&value, &access.name.into())),
            Expr::GetItem(access) => {
                let (value, key) = (
                    self.evaluate(&access.expr)?,
                    self.evaluate(&access.subscript_expr)?,
                );
                self.item(&value, &key)
            }
            Expr::Slice(slice) => self.slice_expression(slice),
            Expr::UnaryOp(unary) => {
                let value = self.evaluate(&unary.expr)?;
                match unary.op {
                    UnaryOpKind::Not => Ok((!self.is_true(&value)?).into()),
                    UnaryOpKind::Neg => self.operate(BinOpKind::Sub, &0.into(), &value),
                }
            }
            Expr::BinOp(binary) => self.binary(binary),
            Expr::Compare(chain) => self.comparisons(chain),
            Expr::IfExpr(choice) => {
                let condition = self.evaluate(&choice.test_expr)?;
                let chosen = if self.is_true(&condition)? {
                    Some(&choice.true_expr)
                } else {
                    choice.false_expr.as_ref()
                };
                chosen.map_or(Ok(Value::UNDEFINED), |chosen| self.evaluate(chosen))
            }
            Expr::Filter(_) => self.filter_chain(expression, &Value::UNDEFINED),
            Expr::Test(test) => {
                let (value, args) = (self.evaluate(&test.expr)?, self.arguments(&test.args)?);
                if test.name == "none" {
                    let (operator, literal) = (BinOpKind::Eq, &().into());
                    H::observe(
                        self,
                        Decision::Comparison {
                            operator,
                            value: &value,
                            literal,
                        },
                    );
                }
                self.test(test.name, value, args).map(Value::from)
            }
            Expr::Call(call) => self.call_expression(call, None),
            Expr::List(literal) => self.evaluate_all(&literal.items).map(list),
            Expr::Tuple(literal) => Ok(Tuple::new(self.evaluate_all(&literal.items)?).into()),
            Expr::Map(literal) => self.dict_literal(literal),
        }
    }

    fn evaluate_all(&mut self, expressions: &'a [Expr<'a>]) -> Outcome<Vec<Value>> {
        self.spend(CONTAINER_STEPS)?;
        expressions
            .iter()
            .map(|expression| self.evaluate(expression))
            .collect()
    }

    fn dict_literal(&mut self, literal: &'a Map<'a>) -> Outcome<Value> {
        let (keys, values) = (
            self.evaluate_all(&literal.keys)?,
            self.evaluate_all(&literal.values)?,
        );
        if !keys.iter().all(is_hashable) {
            return fail("a list or dict cannot be a key");
        }
        Ok(dict(keys.into_iter().zip(values)))
    }

    fn binary(&mut self, binary: &'a BinOp<'a>) -> Outcome<Value> {
        let left = self.evaluate(&binary.left)?;
        match binary.op {
            BinOpKind::ScAnd if !self.is_true(&left)? => Ok(left),
            BinOpKind::ScOr if self.is_true(&left)? => Ok(left),
            BinOpKind::ScAnd | BinOpKind::ScOr => self.evaluate(&binary.right),
            operator => {
                let right = self.evaluate(&binary.right)?;
                self.observe_comparison(operator, [(&binary.left, &left), (&binary.right, &right)]);
                self.operate(operator, &left, &right)
            }
        }
    }

    fn comparisons(&mut self, chain: &'a Compare<'a>) -> Outcome<Value> {
        let mut left = self.evaluate(&chain.expr)?;
        let mut written = &chain.expr;
        for link in &chain.ops {
            let right = self.evaluate(&link.expr)?;
            let (operator, expected) = match link.op {
                CompareOpKind::Eq => (BinOpKind::Eq, true),
                CompareOpKind::Ne => (BinOpKind::Ne, true),
                CompareOpKind::Lt => (BinOpKind::Lt, true),
                CompareOpKind::Lte => (BinOpKind::Lte, true),
                CompareOpKind::Gt => (BinOpKind::Gt, true),
                CompareOpKind::Gte => (BinOpKind::Gte, true),
                CompareOpKind::In => (BinOpKind::In, true),
                CompareOpKind::NotIn => (BinOpKind::In, false),
            };
            self.observe_comparison(operator, [(written, &left), (&link.expr, &right)]);
            written = &link.expr;
            if self.operate(operator, &left, &right)?.is_true() != expected {
                return Ok(false.into());
            }
            left = right;
        }
        Ok(true.into())
    }

    fn slice_expression(&mut self, slice: &'a Slice<'a>) -> Outcome<Value> {
        let value = self.evaluate(&slice.expr)?;
        let mut bound = |bound: &'a Option<Expr<'a>>| -> Outcome<_> {
            Ok(bound
                .as_ref()
                .map(|bound| self.evaluate(bound))
                .transpose()?
                .and_then(|bound| bound.as_i64()))
        };
        let bounds = [
            bound(&slice.start)?,
            bound(&slice.stop)?,
            bound(&slice.step)?,
        ];
        self.slice(&value, bounds)
    }

    /// `value[key]`, which in Jinja is `value.key` too.
    pub(crate) fn item(&mut self, value: &Value, key: &Value) -> Outcome<Value> {
        self.host.check_known(value)?;
        self.host.check_known(key)?;
        if let Some(item) = H::item(self, value, key)? {
            return Ok(item);
        }
        if is_unknown(value) || is_unknown(key) {
            return Ok(Unknown::value());
        }
        if value.is_undefined() {
            self.host.tolerate("an undefined value has no attributes")?;
        }
        self.spend_on_text(value.as_str().map_or(0, str::len))?;
        let item = value.get_item(key).unwrap_or_default();
        if item.is_undefined() {
            self.host.check_missing(value, key)?;
        }
        Ok(item)
    }

    pub(crate) fn is_true(&mut self, value: &Value) -> Outcome<bool> {
        self.host.check_known(value)?;
        H::observe(self, Decision::Truth(value));
        Ok(value.is_true())
    }

    /// Tells the host, if `operator` compares and one of the `sides` is a literal.
    pub(super) fn observe_comparison(&mut self, operator: BinOpKind, sides: [(&Expr, &Value); 2]) {
        use BinOpKind::{Eq, Gt, Gte, In, Lt, Lte, Ne};
        let (value, literal) = match sides {
            _ if !matches!(operator, Eq | Ne | Lt | Lte | Gt | Gte | In) => return,
            [(_, value), (written, literal)] | [(written, literal), (_, value)]
                if is_literal(written) =>
            {
                (value, literal)
            }
            _ => return,
        };
        H::observe(
            self,
            Decision::Comparison {
                operator,
                value,
                literal,
            },
        );
    }
}

fn is_literal(expression: &Expr) -> bool {
    match expression {
        Expr::Const(_) => true,
        Expr::List(list) => list.items.iter().all(is_literal),
        Expr::Tuple(tuple) => tuple.items.iter().all(is_literal),
        _ => false,
    }
}
