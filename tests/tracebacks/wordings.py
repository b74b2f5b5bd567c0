"""How other versions and other parts of transformers and torch word the known errors, by the example's title."""

WORDINGS = {
    "“Asking to pad” raises": [
        "ValueError: You are attempting to pad samples but the tokenizer you are using (GPT2Tokenizer) does not have",
        "ValueError: Pipeline with tokenizer without pad_token cannot do batching.",
        "Using pad_token, but it is not set yet.",
    ],
    "I padded, and still get no tensor": [
        "ValueError: expected sequence of length 55 at dim 1 (got 59)",
        "RuntimeError: stack expects each tensor to be equal size, but got [1, 41] at entry 0 and [1, 24] at entry 1",
        "ValueError: Unable to convert output 'input_ids' (type: list) to tensor",
    ],
    "A new token is “out of range”": [
        "RuntimeError: index out of range: Tried to access index 32730 out of table with 28995 rows.",
        "RuntimeError: CUDA error: CUBLAS_STATUS_NOT_INITIALIZED when calling `cublasCreate(handle)`",
    ],
    "The GPU has a “device-side assert”": [
        "RuntimeError: Assertion `cur_target >= 0 && cur_target < n_classes' failed.",
        "Target 7 is out of bounds.",
    ],
    "A tensor's size must match 512": [
        "RuntimeError: index 514 is out of bounds for dimension 1 with size 514",
        "RuntimeError: The size of tensor a (90) must match the size of tensor b (77) at non-singleton dimension 1",
        "RuntimeError: The size of tensor a (1024) must match the size of tensor b (1025) at non-singleton dimension 3",
    ],
    "generate() asks for the attention mask": [
        "Setting `pad_token_id` to `eos_token_id`:50256 for open-end generation."
    ],
    "There is no chat template": [
        "ValueError: Cannot use apply_chat_template because this processor does not have a chat template.",
        "ValueError: As of transformers v4.44, default chat template is no longer allowed",
    ],
    "Image features and tokens do not match": [
        "ValueError: The input provided to the model are wrong. The number of image tokens is 0 while the number of "
        "image given to the model is 1.",
        "ValueError: Number of images does not match number of special image tokens in the text.",
        "ValueError: Video features and video tokens do not match, tokens: 20, features: 24",
        "RuntimeError: shape mismatch: value tensor of shape [162, 2048] cannot be broadcast to indexing result of "
        "shape [2, 2048]",
    ],
}
ALIKE = [
    "RuntimeError: stack expects each tensor to be equal size, but got [3, 224, 224] at entry 0 and [3, 20, 20]",
    "RuntimeError: shape mismatch: value tensor of shape [4, 768] cannot be broadcast to indexing result of "
    "shape [4, 7]",
    "IndexError: index 5 is out of bounds for dimension 1 with size 5",
    "RuntimeError: CUDA error: CUBLAS_STATUS_EXECUTION_FAILED when calling `cublasSgemm`",
]
