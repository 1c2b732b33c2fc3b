//! Each thread remembers which member a name led to, so that the search in `members` is made once.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hasher};
use std::rc::Rc;

use hashbrown::{DefaultHashBuilder, HashTable};
use method_area::ClassRef;
use thread::Throws;

use super::members::Use;
use super::values::{Kind, Typed};

/// A table that reaches this size starts afresh.
const CAPACITY: usize = 4096;

/// All that a choice depends on.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub class: ClassRef,
    pub purpose: Use,
    pub name: &'a str,
    pub arguments: &'a [Typed],
}

struct Choice<T> {
    hash: u64,
    class: ClassRef,
    purpose: Use,
    name: Box<str>,
    arguments: Box<[Kind]>,
    answer: Rc<T>,
}

pub struct Choices<T> {
    table: HashTable<Choice<T>>,
    hasher: DefaultHashBuilder,
    /// A collection makes every choice void, since it may unload a class and let another take its place.
    collections: u32,
}

impl<T> Default for Choices<T> {
    fn default() -> Self {
        Choices { table: HashTable::new(), hasher: DefaultHashBuilder::default(), collections: 0 }
    }
}

impl<T> Choices<T> {
    #[inline]
    fn hash(&self, question: Question) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        let kinds = question.arguments.iter().map(|argument| argument.kind().0);
        hasher.write_u64(kinds.fold(question.class.offset().into(), |all: u64, kind| all.rotate_left(29) ^ kind));
        hasher.write(question.name.as_bytes());
        hasher.finish()
    }

    #[inline]
    fn find(&mut self, question: Question) -> Option<Rc<T>> {
        let collections = heap::collections_so_far();
        if std::mem::replace(&mut self.collections, collections) != collections || self.table.len() >= CAPACITY {
            self.table.clear();
        }
        let is_same = |choice: &Choice<T>| {
            (choice.class, choice.purpose, &*choice.name) == (question.class, question.purpose, question.name)
                && choice.arguments.iter().copied().eq(question.arguments.iter().map(|argument| argument.kind()))
        };
        self.table.find(self.hash(question), is_same).map(|choice| choice.answer.clone())
    }

    fn add(&mut self, question: Question, answer: Rc<T>) {
        let (Question { class, purpose, name, arguments }, hash) = (question, self.hash(question));
        let arguments = arguments.iter().map(|argument| argument.kind()).collect();
        self.table
            .insert_unique(hash, Choice { hash, class, purpose, name: name.into(), arguments, answer }, |it| it.hash);
    }
}

/// `choose` may run Java code, and with it any other call. A thread that is ending has no choices left.
#[inline]
pub fn remembered<T>(
    choices: &'static std::thread::LocalKey<RefCell<Choices<T>>>,
    question: Question,
    choose: impl FnOnce() -> Throws<T>,
) -> Throws<Rc<T>> {
    if let Ok(Some(answer)) = choices.try_with(|choices| choices.borrow_mut().find(question)) {
        return Ok(answer);
    }
    let answer = Rc::new(choose()?);
    _ = choices.try_with(|choices| choices.borrow_mut().add(question, answer.clone()));
    Ok(answer)
}
