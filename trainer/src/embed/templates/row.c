static void run(const float *inputs)
{
@selector@
    kernlet_answer answer;
    check(kernlet_predict(&model, inputs, @NAME@_INPUTS, @choice@, scratch, @NAME@_SCRATCH_WORDS, &answer));
    show(&answer);
}
