//! Building, compiling and linking (OpenCL 1.2, 5.6.2 to 5.6.6). Each has ended when it returns, and
//! has called its callback.

use std::path::Path;

use crate::frontend::as_text;
use crate::platform::build_options::{self, Linked};
use crate::platform::client::Callback;
use crate::platform::objects::{Context, Handle};
use crate::platform::program::{self, Binary, BinaryKind, Build, Program, Unit};
use crate::platform::server::Call;
use crate::platform::status::{Result, Status, require};
use crate::project::stays_inside;

pub fn build(call: &mut Call) -> Result<()> {
    let [handle, _, _, _, function, user_data] = call.client.arguments();
    let callback = Callback::optional(function, user_data)?;
    let unit = prepare(call, Status::InvalidBuildOptions)?;
    let options = unit.options.clone();
    let program = call.state.objects.get::<Program>(handle)?;
    // A binary has been compiled, so it keeps the options that it had then.
    let units = match (&program.source, &program.binary) {
        (Some(_), _) => vec![unit],
        (None, Some(binary)) if !program.is_linked => binary.units.clone(),
        _ => return Err(Status::InvalidOperation),
    };
    let binary = Binary { kind: BinaryKind::Executable, units };
    require(finish(call, handle, binary, options, callback)?, Status::BuildProgramFailure)
}

pub fn compile(call: &mut Call) -> Result<()> {
    let [handle, _, _, _, count, headers, names, function, user_data] = call.client.arguments();
    let callback = Callback::optional(function, user_data)?;
    require((count == 0) == (headers == 0) && (count == 0) == (names == 0), Status::InvalidValue)?;
    let mut unit = prepare(call, Status::InvalidCompilerOptions)?;
    require(call.state.objects.get::<Program>(handle)?.source.is_some(), Status::InvalidOperation)?;

    let headers = call.client.read_words(headers, count)?;
    for (header, name) in headers.into_iter().zip(call.client.read_words(names, count)?) {
        let name = call.client.read_text(name)?;
        // It is written under its name, which must not lead out of our folder.
        require(stays_inside(Path::new(&name)), Status::InvalidValue)?;
        let source = &call.state.objects.get::<Program>(header)?.source;
        let text = as_text(source.as_ref().ok_or(Status::InvalidOperation)?);
        // Of two with one name, the first counts.
        if unit.headers.iter().all(|(other, _)| *other != name) {
            unit.headers.push((name, text));
        }
    }
    let options = unit.options.clone();
    let binary = Binary { kind: BinaryKind::Object, units: vec![unit] };
    require(finish(call, handle, binary, options, callback)?, Status::CompileProgramFailure)
}

/// Checks the arguments with which both begin, and gives the program's source with its options.
fn prepare(call: &mut Call, invalid_options: Status) -> Result<Unit> {
    let [handle, count, devices, options] = call.client.arguments();
    call.state.objects.get::<Program>(handle)?;
    call.check_devices(count, devices)?;
    // Only its kernels hold a program.
    require(!call.state.objects.is_held(handle), Status::InvalidOperation)?;
    let options = call.client.read_text(options)?;
    let folder = call.client.current_folder()?;
    let program = call.state.objects.get_mut::<Program>(handle)?;
    if let Err(why) = build_options::parse(&options, &folder) {
        let log = format!("error: {why}\n");
        program.build = Some(Build { options, log, has_succeeded: false, executable: None });
        return Err(invalid_options);
    }
    let text = as_text(program.source.as_deref().unwrap_or_default());
    Ok(Unit { text, headers: Vec::new(), included: Vec::new(), options, folder })
}

pub fn link(call: &mut Call) -> Result<Handle> {
    let [context, device_count, devices, options, count, inputs, function, user_data] =
        call.client.arguments();
    call.state.objects.get::<Context>(context)?;
    let callback = Callback::optional(function, user_data)?;
    require(count > 0 && inputs != 0, Status::InvalidValue)?;
    call.check_devices(device_count, devices)?;
    let options = call.client.read_text(options)?;
    let kind = match build_options::parse_for_linking(&options) {
        Some(Linked::Library) => BinaryKind::Library,
        Some(Linked::Executable) => BinaryKind::Executable,
        None => return Err(Status::InvalidLinkerOptions),
    };
    let mut units = Vec::new();
    for input in call.client.read_words(inputs, count)? {
        let binary = call.state.objects.get::<Program>(input)?.binary.as_ref();
        let binary = binary.filter(|binary| binary.kind != BinaryKind::Executable);
        units.extend_from_slice(&binary.ok_or(Status::InvalidOperation)?.units);
    }

    let handle = call.create(Program { is_linked: true, ..Program::default() }, Some(context))?;
    call.afterwards.object_of_failure = handle;
    require(
        finish(call, handle, Binary { kind, units }, options, callback)?,
        Status::LinkProgramFailure,
    )?;
    Ok(handle)
}

/// Whether it succeeds.
fn finish(
    call: &mut Call,
    handle: Handle,
    mut binary: Binary,
    options: String,
    callback: Option<Callback>,
) -> Result<bool> {
    let build = program::build(call.platform, &mut call.state.session, &mut binary, options);
    let has_succeeded = build.has_succeeded;
    let program = call.state.objects.get_mut::<Program>(handle)?;
    program.build = Some(build);
    if has_succeeded {
        program.binary = Some(binary);
    } else if program.source.is_some() {
        program.binary = None;
    }
    if let Some(callback) = callback {
        call.client.call_back(callback, &[handle]);
    }
    Ok(has_succeeded)
}

/// It is only a hint.
pub fn unload_compiler(call: &mut Call) -> Result<()> {
    let [platform] = call.client.arguments();
    require(platform == call.state.objects.platform, Status::InvalidPlatform)
}
