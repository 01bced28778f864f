"""The published weights of the photo models."""

from gp_models.pretrained.weights import Weights

CLIP = Weights(
    "open_clip_model.safetensors",
    "OpenAI CLIP ViT-B/32: its model card limits it to research",
    "timm/vit_base_patch32_clip_224.openai",
    "e6d1bd7789aa45192b3bf90570a789b478bae1b74ebcce7eddd908e83a2b7c31",
    "leave photos out with --no-photos",
    revision="a6f597a30f7b82c51704746581f9a4e41421e878",
)
YUNET = Weights(
    "face_detection_yunet_2023mar.onnx",
    "OpenCV YuNet: MIT",
    "opencv/face_detection_yunet",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    "choose --detector retinaface, or --detector haar, which needs no download but finds fewer faces",
)
RETINAFACE = Weights(
    "retinaface.pth",
    "RetinaFace, from the retina-face package: non-commercial research",
    otherwise="choose --detector yunet, or --detector haar, which needs no download but finds fewer faces",
)
