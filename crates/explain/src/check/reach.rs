//! Checks only what a main class can reach, method by method.
//!
//! This is rapid type analysis: a virtual call reaches the methods of those classes that reachable code instantiates.
//! The JDK's code is not read, and is taken to call whatever overrides a method of its own.

use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};
use method_area::{ClassRef, MethodRef, Package};
use parser::mutf8;

use super::findings::{Guard, Referrer};
use super::listing::Provider;
use super::references::Effect;
use super::{Checker, progress, supertypes, to_mutf8};

/// The method that leads to an effect, and the handlers that are around it on the way from `main`.
type Origin = (Option<MethodRef>, Guard);

struct Reach<'r, 'c> {
    checker: &'r mut Checker<'c>,
    /// What no handler guards comes first, so that a method counts as guarded only if every way to it is.
    queues: [VecDeque<(Effect, Origin)>; 2],
    /// Each reached method, with the one that reached it first.
    callers: HashMap<MethodRef, Option<MethodRef>>,
    loaded: HashSet<ClassRef>,
    failed: HashSet<(&'static [u8], Guard)>,
    mentioned: HashSet<&'static [u8]>,
    initialized: HashSet<ClassRef>,
    /// By supertype: the instantiated classes, and the calls on them.
    instances: HashMap<ClassRef, Vec<ClassRef>>,
    calls: HashMap<ClassRef, HashMap<MethodRef, Origin>>,
    /// Those whose service has not come up yet.
    providers: Vec<Provider>,
}

pub fn check_from(checker: &mut Checker, main: &str) {
    let name = to_mutf8(&main.replace('.', "/"));
    let command_line = Referrer { place: "the command line".to_owned(), ..Referrer::default() };
    let class = match checker.load(&name) {
        Ok(class) => class,
        Err(fault) if fault.is_absence_of(&name) => return checker.findings.add(None, fault, command_line),
        Err(fault) => return checker.report_unloadable(&name, fault, &command_line),
    };
    let (queues, callers, loaded, failed, mentioned, initialized, instances, calls) = Default::default();
    let providers = checker.path.providers();
    let mut reach =
        Reach { checker, queues, callers, loaded, failed, mentioned, initialized, instances, calls, providers };

    let start = (None, Guard::default());
    reach.add(Effect::Initialize(class), start);
    let forms = [&b"([Ljava/lang/String;)V"[..], b"()V"];
    match forms.into_iter().find_map(|descriptor| class.look_up_method(b"main", descriptor)) {
        Some(main) if main.is_static() => reach.add(Effect::Call(main), start),
        Some(main) => {
            reach.construct(class, start);
            reach.add(Effect::Call(main), start);
        }
        None => reach.checker.findings.add_missing_main(class, command_line),
    }
    while let Some((effect, origin)) = reach.queues.iter_mut().find_map(VecDeque::pop_front) {
        let _scope = reach.checker.thread.scope();
        reach.follow(effect, origin);
    }
    progress("");
    reach.checker.findings.excuse_probed_classes(|name| reach.mentioned.contains(&*to_mutf8(name)));
}

impl Reach<'_, '_> {
    fn add(&mut self, effect: Effect, origin: Origin) {
        self.queues[usize::from(origin.1 != Guard::default())].push_back((effect, origin));
    }

    fn context(&self, (method, guard): Origin) -> Referrer {
        let mut chain: Vec<MethodRef> = std::iter::successors(method, |method| self.callers[method]).collect();
        chain.reverse();
        Referrer { place: String::new(), guard, chain }
    }

    fn follow(&mut self, effect: Effect, origin: Origin) {
        match effect {
            Effect::Load { class, is_literal } if !class.is_primitive() => self.load(class, is_literal, origin),
            Effect::FailToLoad(name) if self.failed.insert((name, origin.1)) => {
                let context = self.context(origin);
                _ = self.checker.load(name).map_err(|fault| self.checker.report_unloadable(name, fault, &context));
            }
            Effect::Initialize(class) if !class.is_trusted && self.initialized.insert(class) => {
                self.initialize(class, origin)
            }
            Effect::Instantiate(class) if !class.is_trusted => self.instantiate(class, origin),
            Effect::Call(method) if !method.class.is_trusted && !self.callers.contains_key(&method) => {
                self.enter(method, origin)
            }
            Effect::Mention(text) => _ = self.mentioned.insert(text),
            Effect::Dispatch(named, method) => self.dispatch(named, method, origin),
            // Whether a class that is looked up by name is optional, only the program knows.
            Effect::Reflect(name) => {
                let name = to_mutf8(&mutf8::to_string(name).replace('.', "/"));
                match self.checker.load(&name) {
                    Ok(class) if !class.is_array() => self.construct(class, origin),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// A service comes up when its class literal does or, if it is the JDK's, any class of its package.
    fn load(&mut self, class: ClassRef, is_literal: bool, origin: Origin) {
        let is_new = self.loaded.insert(class);
        for name in supertypes(class).take_while(|_| is_new).map(|it| mutf8::to_string(it.name())) {
            self.checker.checked.extend(self.checker.path.copies.get_key_value(&name).map(|it| it.0.as_str()));
        }
        let is_wanted = |it: &mut Provider| match it.service.as_bytes() {
            service if class.is_trusted => Package::name_of(service) == class.package.name.get(),
            service => service == class.name(),
        };
        if class.is_trusted && is_new || is_literal {
            for provider in self.providers.extract_if(.., is_wanted).collect::<Vec<_>>() {
                let context = self.context(origin);
                self.checker.load_provider(&provider, &context).inspect(|&class| self.construct(class, origin));
            }
        }
    }

    /// As reflection would.
    fn construct(&mut self, class: ClassRef, origin: Origin) {
        self.add(Effect::Initialize(class), origin);
        if let Some(constructor) = class.declared_method(b"<init>", b"()V").filter(|_| !class.is_abstract()) {
            self.add(Effect::Instantiate(class), origin);
            self.add(Effect::Call(constructor), origin);
        }
    }

    fn initialize(&mut self, class: ClassRef, origin: Origin) {
        self.load(class, false, origin);
        let context = self.context(origin);
        self.checker.link(class, &context);
        let has_defaults = |it: &ClassRef| it.methods().any(|method| !method.is_abstract() && !method.is_static());
        for supertype in
            supertypes(class).filter(|it| !class.is_interface() && (!it.is_interface() || has_defaults(it)))
        {
            self.add(Effect::Initialize(supertype), origin);
        }
        class.declared_method(b"<clinit>", b"()V").inspect(|&it| self.add(Effect::Call(it), origin));
    }

    fn enter(&mut self, method: MethodRef, (caller, guard): Origin) {
        self.callers.insert(method, caller);
        if self.callers.len().is_multiple_of(1000) {
            progress(&format!("checked {} methods", self.callers.len()));
        }
        if method.is_static() {
            self.add(Effect::Initialize(method.class), (caller, guard));
        }
        let (context, mut effects) = (self.context((Some(method), guard)), Vec::new());
        self.checker.check_method(method, &context, &mut |effect, guard| effects.push((effect, guard)));
        effects.into_iter().for_each(|(effect, guard)| self.add(effect, (Some(method), guard)));
    }

    fn instantiate(&mut self, class: ClassRef, origin: Origin) {
        if self.instances.get(&class).is_some_and(|instances| instances.contains(&class)) {
            return;
        }
        self.add(Effect::Initialize(class), origin);
        for supertype in supertypes(class) {
            self.instances.entry(supertype).or_default().push(class);
            let mut calls =
                Vec::from_iter(self.calls.get(&supertype).into_iter().flatten().map(|(&it, &from)| (it, from)));
            calls.sort_by_key(|(method, _)| (method.name(), method.descriptor()));
            for (method, (caller, guard)) in calls {
                self.call_on(class, method, (caller, guard.or(origin.1)));
            }
            let is_virtual =
                |it: &MethodRef| !it.is_static() && !it.is_private() && !it.is_constructor() && !it.is_final();
            for method in supertype.methods().filter(|it| supertype.is_trusted && is_virtual(it)) {
                _ = class.select(method).map(|selected| self.add(Effect::Call(selected), origin));
            }
        }
    }

    fn dispatch(&mut self, named: ClassRef, method: MethodRef, origin: Origin) {
        if self.calls.entry(named).or_default().try_insert(method, origin).is_err() {
            return;
        }
        // The receiver may be a lambda, whose class does not exist yet.
        if method.class.is_interface() && !method.is_abstract() {
            self.add(Effect::Call(method), origin);
        }
        for class in self.instances.get(&named).cloned().unwrap_or_default() {
            self.call_on(class, method, origin);
        }
    }

    fn call_on(&mut self, class: ClassRef, method: MethodRef, origin: Origin) {
        match class.select(method) {
            Ok(selected) => self.add(Effect::Call(selected), origin),
            Err(_) => self.checker.report_unselectable(class, method, true, &self.context(origin)),
        }
    }
}
