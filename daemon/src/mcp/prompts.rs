//! Prompts for the common jobs, which hosts offer as slash commands.

use rmcp::ErrorData;
use rmcp::model::{GetPromptResult, JsonObject, Prompt, PromptArgument, PromptMessage, Role};

/// A prompt with one required argument, which replaces `{}` in its text.
struct PromptTemplate {
    name: &'static str,
    description: &'static str,
    argument_name: &'static str,
    argument_description: &'static str,
    /// Whether the job writes a canvas.
    is_write: bool,
    text: &'static str,
}

const TEMPLATES: [PromptTemplate; 4] = [
    PromptTemplate {
        name: "diagram_code",
        description: "Draw a diagram of some code",
        argument_name: "subject",
        argument_description: "The code or the flow to draw, such as a directory or \"the login request\"",
        is_write: true,
        text: include_str!("prompts/diagram_code.md"),
    },
    PromptTemplate {
        name: "plan_board",
        description: "Plan work as a board of columns and cards",
        argument_name: "goal",
        argument_description: "What is to be planned",
        is_write: true,
        text: include_str!("prompts/plan_board.md"),
    },
    PromptTemplate {
        name: "map_notes",
        description: "Map notes and the links between them",
        argument_name: "topic",
        argument_description: "A topic, a tag, a directory or a list of notes",
        is_write: true,
        text: include_str!("prompts/map_notes.md"),
    },
    PromptTemplate {
        name: "explain_changes",
        description: "Explain what changed in a canvas, and who changed it",
        argument_name: "filename",
        argument_description: "The canvas",
        is_write: false,
        text: include_str!("prompts/explain_changes.md"),
    },
];

fn list_templates(access: &operations::Access) -> impl Iterator<Item = &'static PromptTemplate> {
    TEMPLATES.iter().filter(|template| access.tools.canvas && !(access.read_only && template.is_write))
}

pub fn list_prompts(access: &operations::Access) -> Vec<Prompt> {
    let describe_template = |template: &PromptTemplate| {
        let argument = PromptArgument::new(template.argument_name).with_description(template.argument_description);
        Prompt::new(template.name, Some(template.description), Some(vec![argument.with_required(true)]))
    };
    list_templates(access).map(describe_template).collect()
}

pub fn get_prompt(
    access: &operations::Access,
    name: &str,
    arguments: &JsonObject,
) -> Result<GetPromptResult, ErrorData> {
    let template = list_templates(access).find(|template| template.name == name);
    let template = template.ok_or_else(|| ErrorData::invalid_params(format!("Unknown prompt: {name:.80}"), None))?;
    let value = arguments.get(template.argument_name).and_then(|value| value.as_str()).ok_or_else(|| {
        ErrorData::invalid_params(format!("The argument `{}` is required, as a string.", template.argument_name), None)
    })?;
    let message = PromptMessage::new_text(Role::User, template.text.replacen("{}", value, 1));
    Ok(GetPromptResult::new(vec![message]).with_description(template.description))
}
